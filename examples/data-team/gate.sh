#!/bin/sh
# Exit status: 0 if export.xlsx meets the criteria, 1 if it fails one, and 2 if it cannot be read.
exec square-ai audit "$(dirname "$0")/audit.yaml" --fail-on fail --format json,html "$@"
