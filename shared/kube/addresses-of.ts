import { lookup } from "node:dns/promises";

/** A name's addresses, IPv4 first. Replicas must all see the same list, in whatever order DNS answers. */
export async function addressesOf(name: string): Promise<string[]> {
  const answers = await lookup(name, { all: true });
  answers.sort((one, other) => one.family - other.family || one.address.localeCompare(other.address));
  return [...new Set(answers.map(({ address }) => address))];
}
