import type { Logger } from "../../shared/diagnostics/mod.ts";

export const SILENT: Logger = { debug() {}, info() {}, warn() {}, error() {}, child: () => SILENT };
