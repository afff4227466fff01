// A FHIR R4 server in memory, on loopback, for trying Trialsieve out. It has no sign-in and keeps nothing.
// Medplum's router stores, searches and validates. This file only puts it on HTTP.
//
//     node --experimental-websocket server.js [PORT] < resources.ndjson
//
// It prints its URL once the resources on standard input are loaded.
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import * as medplum from '@medplum/core';
import { readJson } from '@medplum/definitions';
import { FhirRouter, MemoryRepository } from '@medplum/fhir-router';

const DEFAULT_PAGE = 100;
const CAPABILITIES = {
  resourceType: 'CapabilityStatement',
  status: 'active',
  date: '2025-01-01',
  kind: 'instance',
  implementation: { description: 'Trialsieve sandbox, on the Medplum router' },
  fhirVersion: '4.0.1',
  format: ['json'],
};

const repository = new MemoryRepository();
const router = new FhirRouter();

function loadDefinitions() {
  medplum.indexStructureDefinitionBundle(readJson('fhir/r4/profiles-types.json'));
  medplum.indexStructureDefinitionBundle(readJson('fhir/r4/profiles-resources.json'));
  const parameters = readJson('fhir/r4/search-parameters.json').entry.map((entry) => entry.resource);
  for (const parameter of parameters.filter((each) => each.base && each.expression)) {
    // The repository evaluates the expression on every stored resource, so leave out other types' alternatives.
    for (const type of parameter.base) {
      const own = parameter.expression.split(' | ').filter((branch) => branch.replace('(', '').startsWith(`${type}.`));
      medplum.indexSearchParameter({ ...parameter, base: [type], expression: own.join(' | ') || parameter.expression });
    }
  }
}

function linkPages(bundle, url) {
  bundle.link = [{ relation: 'self', url: url.href }];
  const seen = Number(url.searchParams.get('_offset') ?? 0) + (bundle.entry?.length ?? 0);
  if (bundle.entry?.length && seen < bundle.total) {
    const next = new URL(url);
    next.searchParams.set('_offset', seen);
    bundle.link.push({ relation: 'next', url: next.href });
  }
}

async function answer(request, url) {
  if (url.pathname === '/metadata') return { status: 200, body: CAPABILITIES };
  const sent = await text(request);
  const body = sent ? JSON.parse(sent) : undefined;
  if (body) medplum.validateResource(body);
  if (request.method === 'GET' && /^\/\w+$/.test(url.pathname) && !url.searchParams.has('_count')) {
    url.searchParams.set('_count', DEFAULT_PAGE);
  }
  const { method, headers } = request;
  const routed = { method, headers, body, url: url.pathname.slice(1) + url.search, pathname: '', params: {}, query: {} };
  const [outcome, resource] = await router.handleRequest({ ...routed, config: { transactions: true } }, repository);
  if (resource?.type === 'searchset') linkPages(resource, url);
  return { status: medplum.getStatus(outcome), body: resource ?? outcome };
}

async function handle(request, response) {
  const url = new URL(request.url, base());
  const refuse = (error) => ({ status: 400, body: medplum.normalizeOperationOutcome(error) });
  const { status, body } = await answer(request, url).catch(refuse);
  response.statusCode = status;
  response.setHeader('Content-Type', 'application/fhir+json');
  if (body.meta?.versionId) {
    response.setHeader('ETag', `W/"${body.meta.versionId}"`);
    response.setHeader('Location', `${base()}/${medplum.getReferenceString(body)}/_history/${body.meta.versionId}`);
  }
  response.end(JSON.stringify(body));
}

loadDefinitions();
for await (const line of createInterface({ input: process.stdin })) {
  if (line) await repository.createResource(JSON.parse(line));
}
const server = createServer(handle);
const base = () => `http://127.0.0.1:${server.address().port}`;
server.on('error', (error) => {
  console.error(`Cannot listen (${error.code}). Choose another port.`);
  process.exit(1);
});
server.listen(Number(process.argv[2] ?? 0), '127.0.0.1', () => console.log(base()));
