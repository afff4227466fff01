"""Prints the demo's charts as NDJSON, for the sandbox to load."""

import sys
from datetime import date

from agent.demo.export import chart_lines

sys.stdout.writelines(chart_lines(date.today()))
