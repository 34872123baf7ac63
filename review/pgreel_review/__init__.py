"""The review page: a web server whose routes call SQL functions, and the static files that draw the answers."""
