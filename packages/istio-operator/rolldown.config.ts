import { defineConfig } from 'rolldown';
import shared from '../../rolldown.config.ts';
import { packSchemas } from './src/crds/schemas.ts';

/** The shared bundle, with the schemas of Istio's CRDs compiled in. */
export default defineConfig({
  ...shared,
  transform: { define: { ISTIO_SCHEMAS: JSON.stringify(packSchemas()) } },
});
