"""The science: frames and arrays in, typed results out. It knows no Dash, Celery or database."""
