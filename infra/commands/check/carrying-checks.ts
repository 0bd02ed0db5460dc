// Warns of what a link leaves behind.
import type { LinkConfig } from "../../../shared/policy/mod.ts";
import { describeNotCarried, describeUncounted, takeCensus } from "../not-carried/mod.ts";
import { oneSidedSections } from "../status/mod.ts";
import { type Finding, type Setup, warning } from "./finding.ts";

export async function notCarried(link: LinkConfig, { scope, heartbeatsOf, lists }: Setup): Promise<Finding[]> {
  if (!scope.sees(link.tenant)) return [];
  const census = await takeCensus(link, () => heartbeatsOf(link), scope, lists);
  return [
    ...census.notCarried.map((each) => ({ ...warning(describeNotCarried(each), each.fix), notCarried: each })),
    ...census.uncounted.map((each) => ({ ...warning(describeUncounted(each), each.fix), uncounted: each })),
  ];
}

/** Only the running sites can tell what the other's copy of the config has. */
export async function bothSites(link: LinkConfig, { heartbeatsOf }: Setup): Promise<Finding[]> {
  return oneSidedSections(link, await heartbeatsOf(link)).map(({ sync, error, fix }) =>
    warning(`${sync}: ${error}`, fix),
  );
}
