import { clusterLane, type Lane, linkLane } from "./subjects.ts";

/** Every lane of these links and of their clusters, or only those that the given clusters' sites write. */
export function lanesOf(links: { name: string }[], writers?: string[]): Lane[] {
  const ofLinks = links.flatMap((link) => [linkLane(link, "tenant"), linkLane(link, "host")]);
  const ofClusters = [...new Set(ofLinks.map(({ cluster }) => cluster))].map(clusterLane);
  return [...ofClusters, ...ofLinks].filter(({ cluster }) => writers?.includes(cluster) ?? true);
}
