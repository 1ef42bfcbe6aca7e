"""Sizes past which input is refused at once. The manual's page on input lists them."""

FILE_BYTES = 4_000_000_000
DECLARATION_BYTES = 5_000_000
ROWS = 100_000_000
COLUMNS = 5_000
CUSTOMERS = 50_000_000
VARIABLES = 500
CELLS = 500_000_000
SEGMENTS = 50
RULE_SEGMENTS = 125  # five scores of three variables
RULES = 1_000
RIVALS = 2
LEVELS = 50
RESAMPLES = 100_000
THREADS = 1_024
MAGNITUDE = 1e100
# Ward compares all pairs of rows, in every resample.
WARD_CUSTOMERS = 30_000
UPLOAD_BYTES = 500_000_000
WORKBOOK_ROWS = 1_048_575  # below the header; no spreadsheet holds more
LEAST_SHOWN = 5  # the values of fewer customers would point to single ones
