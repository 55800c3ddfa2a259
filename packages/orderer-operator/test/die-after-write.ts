// Loaded into the operator before its own code: ends it the moment a write that carries state has been stored.
import { subscribe } from 'node:diagnostics_channel';

const CARRIES_STATE = /\/secrets|\/deployments|\/ibporderers(\/[^/]+)?\?|orderer-restart-config/;

subscribe('undici:request:headers', (event) => {
  const { request, response } = event as {
    request: { method: string; path: string };
    response: { statusCode: number };
  };
  if (request.method !== 'GET' && response.statusCode < 300 && CARRIES_STATE.test(request.path))
    process.exit(9);
});
