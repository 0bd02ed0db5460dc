import { type LinkContext, Refusal } from "podferry";
import { CLAIM_REASON, LENT_CLASSES } from "podferry/policy";

/** The claim is not podferry's to serve. Its owner is told, and nothing is tried again. */
export class LeftAlone extends Refusal {}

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
