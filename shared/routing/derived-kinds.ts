import type { Kind } from "../k8s/mod.ts";
import { NEED_KINDS, NODE_USAGE } from "../protocol/mod.ts";

/** The notes that bridges derive. A bridge marks their lists complete, as it does for a kind that it watches. */
export const DERIVED_KINDS: Kind[] = [NODE_USAGE, ...NEED_KINDS];
