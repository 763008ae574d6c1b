# GitHub has both of these, and actionlint 1.7.12 knows neither.
paths:
  .github/workflows/*.yml:
    ignore:
      - 'specifying action "\$/[^"]*" in invalid format'
      - 'unexpected key "queue" for "concurrency"'
