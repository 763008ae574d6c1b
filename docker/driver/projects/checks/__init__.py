"""The `test` scripts of built-in projects. They need only torch and the extension."""
