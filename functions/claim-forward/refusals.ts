import { type Link, type LinkContext, Refusal } from "podferry";
import { CLAIM_REASON, LENT_CLASSES } from "podferry/policy";

/** The claim is not podferry's to serve. Its owner is told, and nothing is tried again. */
export class LeftAlone extends Refusal {}

export function ownClass(className: string, { tenant, host }: Link): LeftAlone {
  return new LeftAlone(
    CLAIM_REASON.ownClass,
    `class ${className} is ${tenant}'s own, and gets no volume on ${host}: use a class that ${host} lends, or name ` +
      `one in the link's storage.standFor, as in { ${className}: CLASS }`,
  );
}

export function bindsAtOnce(className: string): LeftAlone {
  return new LeftAlone(
    CLAIM_REASON.ownClass,
    `storage.standFor names class ${className}, whose claims get no node and so no host: make it again with ` +
      "volumeBindingMode: WaitForFirstConsumer",
  );
}

/** Throws unless the host lends the class. Resolves with false while that is not known. */
export async function checkLent(className: string | undefined, { link, host }: LinkContext): Promise<boolean> {
  const { object: lent } = await host.get(LENT_CLASSES, { name: link.host });
  const names = lent?.classes.map(({ name }) => name);
  if (!names || names.includes(className ?? "")) return names !== undefined;
  throw new Refusal(
    CLAIM_REASON.classNotLent,
    `${link.host} does not lend ${link.tenant} the class ${className}, and lends ${names.join(", ") || "none"}: ` +
      "use another, or ask its owner to add this one to the link's storage.classes",
  );
}
