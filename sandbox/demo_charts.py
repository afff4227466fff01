"""Prints the demo's charts as NDJSON, for the sandbox to load."""

import json
from datetime import date

from agent.demo import PATIENTS, SEED
from agent.demo.charts import generate_patient

if __name__ == "__main__":
    for number in range(PATIENTS):
        for resource in generate_patient(SEED, number, date.today()):
            print(json.dumps(resource))
