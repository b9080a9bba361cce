FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/markerlab && /opt/markerlab/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/markerlab /opt/markerlab
# A new volume takes its owner from this folder.
RUN useradd --uid 1000 --create-home markerlab && install -d -o markerlab -g markerlab -m 700 /data
ENV PATH=/opt/markerlab/bin:$PATH MARKERLAB_HOME=/data
USER markerlab
WORKDIR /data
EXPOSE 8050
CMD ["markerlab", "serve", "--host", "0.0.0.0", "--no-browser"]
