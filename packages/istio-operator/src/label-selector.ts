type Test = (labels: Record<string, string>) => boolean;

const TERM = /^(!?)\s*([-\w./]+)(?:\s*(==?|!=)\s*([-\w.]*)|\s+(in|notin)\s*\(([-\w.,\s]*)\))?$/;

function parseTerm(term: string): Test | undefined {
  const [, absent, key, comparison, value, membership, members] = TERM.exec(term.trim()) ?? [];
  const operator = comparison ?? membership;
  if (!key || (absent && operator)) return undefined;
  if (!operator) return (labels) => Object.hasOwn(labels, key) !== Boolean(absent);
  const values = new Set((value ?? members ?? '').split(',').map((item) => item.trim()));
  const negated = operator === '!=' || operator === 'notin';
  return (labels) => (labels[key] !== undefined && values.has(labels[key])) !== negated;
}

/** A label selector in kubectl's notation, or undefined if the text is not one. */
export function parseSelector(selector: string): Test | undefined {
  const terms = selector.trim() ? selector.split(/,(?![^(]*\))/).map(parseTerm) : [];
  if (terms.includes(undefined)) return undefined;
  return (labels) => terms.every((test) => test?.(labels));
}
