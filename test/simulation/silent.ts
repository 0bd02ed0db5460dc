import type { Logger } from "../../shared/model/mod.ts";

export const SILENT: Logger = { debug() {}, info() {}, warn() {}, error() {}, child: () => SILENT };
