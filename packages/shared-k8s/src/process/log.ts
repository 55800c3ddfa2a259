import { pino, type DestinationStream, type Logger } from 'pino';

const SECRET_KEYS = [
  'password',
  'token',
  'authorization',
  'Authorization',
  'kubeconfig',
  'data',
  'stringData',
];

/** JSON lines on standard output. Fields that usually hold secrets are redacted, two levels deep. */
export function createLogger(level: string, destination?: DestinationStream): Logger {
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      redact: SECRET_KEYS.flatMap((key) => [key, `*.${key}`, `*.*.${key}`]),
    },
    destination,
  );
}
