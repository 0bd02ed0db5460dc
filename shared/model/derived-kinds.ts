import { NEED_KINDS } from "./copy-notes.ts";
import { NODE_USAGE } from "./node-notes.ts";
import type { Kind } from "./objects.ts";

/** The notes that bridges derive. A bridge marks their lists complete, as it does for a kind that it watches. */
export const DERIVED_KINDS: Kind[] = [NODE_USAGE, ...NEED_KINDS];
