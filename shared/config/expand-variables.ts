const REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?/g;

/** Replaces each `${NAME}`, and `$${` with a literal `${`. What cannot be replaced is reported, and stays. */
export function expandVariables(text: string, env: NodeJS.ProcessEnv, report: (message: string) => void): string {
  const faults = new Set<string>();
  const expanded = text.replace(REFERENCE, (reference, name: string | undefined) => {
    if (reference === "$${") return "${";
    const value = name && Object.hasOwn(env, name) ? env[name] : undefined;
    if (value !== undefined) return value;
    faults.add(name ? `the variable ${name} is not set` : `expected a variable in the form \${NAME}`);
    return reference;
  });
  if (faults.size > 0) report(`${[...faults].join(", and ")} (for a literal "\${", write "$\${")`);
  return expanded;
}
