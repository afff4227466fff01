// Checks the resources on standard input, one a line, with npm's `fhir` package. Prints a line for each problem.
import { createInterface } from 'node:readline';
import fhir from 'fhir';

const validator = new fhir.Fhir();
for await (const line of createInterface({ input: process.stdin })) {
  const { messages } = validator.validate(JSON.parse(line), { errorOnUnexpected: true });
  for (const { severity, location, message } of messages) {
    if (severity !== 'info') console.log(`${severity} at ${location}: ${message}`);
  }
}
