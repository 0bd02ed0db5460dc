// The tokens and trust bundles that a pod mounts, which its token Secret holds on the host.
import type { PodSpec, Projection, Volume } from "../k8s/mod.ts";

export type TokenProjection = NonNullable<Projection["serviceAccountToken"]>;

/** The key of a token in its pod's token Secret. */
export function tokenKey(volume: Volume, sourceIndex: number): string {
  return `${volume.name}.${sourceIndex}`;
}

/** The tokens that a pod mounts, by `tokenKey`. */
export function tokenProjections(spec: PodSpec): Map<string, TokenProjection> {
  return projectionsOf(spec, (source) => source.serviceAccountToken);
}

export type TrustBundleProjection = NonNullable<Projection["clusterTrustBundle"]>;

/** The ClusterTrustBundles that a pod mounts, by `tokenKey`. They travel with its tokens, and are renewed with them. */
export function trustBundleProjections(spec: PodSpec): Map<string, TrustBundleProjection> {
  return projectionsOf(spec, (source) => source.clusterTrustBundle);
}

function projectionsOf<T>({ volumes = [] }: PodSpec, pick: (source: Projection) => T | undefined): Map<string, T> {
  const projections = new Map<string, T>();
  for (const volume of volumes) {
    for (const [index, source] of (volume.projected?.sources ?? []).entries()) {
      const projection = pick(source);
      if (projection) projections.set(tokenKey(volume, index), projection);
    }
  }
  return projections;
}

export interface IssuedToken {
  token: string;
  /** How long it lasts from when it was issued. */
  lifetimeSeconds: number;
}
