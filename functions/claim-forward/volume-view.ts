// Tells the tenant where a new volume can be mounted.
import type { Fenced, LinkConfig, LinkContext, Outcome } from "podferry";
import { type NodeSelectorTerm, PERSISTENT_VOLUME, type PersistentVolume, type VolumeClaim } from "podferry/k8s";
import { mirrorLabelFor, VOLUME_VIEW, type VolumeView } from "podferry/policy";

/** The host's volumes are not watched: each is read once, when its claim is bound. */
export async function showVolume(
  { metadata: { namespace, name } }: VolumeClaim,
  hostClaim: VolumeClaim,
  view: Fenced<VolumeView>,
  { link, host }: LinkContext,
): Promise<Outcome> {
  const { uid: hostClaimUid = "" } = hostClaim.metadata;
  if (hostClaim.status?.phase !== "Bound" || view.current?.hostClaimUid === hostClaimUid) return undefined;
  const volumeName = hostClaim.spec?.volumeName ?? "";
  const { object: volume } = await host.get(PERSISTENT_VOLUME, { name: volumeName }, { from: "live" });
  if (!volume) throw new Error(`${link.host} has no volume ${volumeName}, to which its claim is bound`);
  return view.emit({ ...VOLUME_VIEW, metadata: { namespace, name }, hostClaimUid, terms: termsOf(volume, link) });
}

/** The volume's node affinity in mirrors' labels, unless it has a field or a label that mirrors lack. */
function termsOf({ spec }: PersistentVolume, link: LinkConfig): NodeSelectorTerm[] | undefined {
  const terms: NodeSelectorTerm[] = [];
  for (const { matchExpressions = [], matchFields = [] } of spec?.nodeAffinity?.required?.nodeSelectorTerms ?? []) {
    const translated = matchExpressions.map((each) => ({ ...each, key: mirrorLabelFor(each.key, link) ?? "" }));
    // An empty term matches no node, and would match all once the host's name is added.
    if (matchFields.length > 0 || translated.length === 0 || translated.some(({ key }) => !key)) return undefined;
    terms.push({ matchExpressions: translated });
  }
  return terms;
}
