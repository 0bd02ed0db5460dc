const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const DNS_SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const LABEL_WORD = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
const LABEL_WORD_RULE = 'up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

export function isDnsLabel(text: string): boolean {
  return DNS_LABEL.test(text);
}

export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && DNS_SUBDOMAIN.test(text);
}

export function checkDnsLabel(text: string): string {
  if (isDnsLabel(text)) return text;
  throw new Error(
    `${JSON.stringify(text)} is not a DNS label: expected up to 63 lower-case letters, digits and "-", with a letter or digit at each end`,
  );
}

/** Returns the key of a label or taint, or throws if Kubernetes would refuse it. */
export function checkLabelKey(key: string): string {
  const slash = key.indexOf("/");
  if (LABEL_WORD.test(key.slice(slash + 1)) && (slash < 0 || isDnsSubdomain(key.slice(0, slash)))) return key;
  throw new Error(
    `${JSON.stringify(key)} is not a valid key: expected an optional prefix such as "example.com/", then ${LABEL_WORD_RULE}`,
  );
}

/** Returns the value of a label or taint, or throws if Kubernetes would refuse it. */
export function checkLabelValue(value: string): string {
  if (value === "" || LABEL_WORD.test(value)) return value;
  throw new Error(`${JSON.stringify(value)} is not a valid value: expected ${LABEL_WORD_RULE}`);
}
