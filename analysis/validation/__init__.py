"""A model on a cohort: its marker groups, its tests and its verdict."""
