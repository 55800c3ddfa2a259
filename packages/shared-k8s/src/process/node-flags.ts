/**
 * How Node runs an operator; NODE_OPTIONS cannot carry these. A small heap saves about 30 MiB under load. The other
 * two leave out V8's top compiler, which takes 5 to 10 MiB and costs an operator as much time as it saves.
 */
export const NODE_FLAGS = ['--optimize-for-size', '--max-opt=2', '--liftoff-only'];
