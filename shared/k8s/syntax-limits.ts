/** Bounds on a YAML text. They are apart from compose-yaml.ts, whose types would bring `yaml` into podferry's own. */
export interface SyntaxLimits {
  depth: number;
  /** Scalars, anchors, aliases, punctuation, comments, line ends and runs of spaces. */
  tokens: number;
  /** These two are counted with every alias written out. A collection takes far more memory than a scalar. */
  values: number;
  collections: number;
}
