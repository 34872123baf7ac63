"""The extension's SQL: steps/ run once for each release, functions/ on every install and update."""
