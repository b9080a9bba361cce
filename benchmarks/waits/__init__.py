"""Wall-clock time of everything that a user waits for: python -m benchmarks.waits small|gdsc|large [METHOD ...]

Commands are timed whole, with the start of their workers. A page or tab is timed in Chromium from the click until
its figures and grids are drawn, on its first showing, so never from the cache. A tab is also timed until those in
view are. Kernels are compiled beforehand, except for the worked example, which runs as on a new install.
"""
