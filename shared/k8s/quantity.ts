/** Amounts are counted in billionths, the finest that Kubernetes keeps. This is the amount of the quantity "1". */
export const QUANTITY_UNIT = 10n ** 9n;

const LARGEST = (2n ** 63n - 1n) * QUANTITY_UNIT;
/** An amount has up to 28 digits, and with the suffix Ei 60 more digits can affect its value. */
const SIGNIFICANT_DIGITS = 100;
/** By powers of 1000, from a billionth. */
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
/** By powers of 1024, from one. */
const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const QUANTITY = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|[eE]([+-]?\d+)|([numkMGTPE]?))$/;

/** The exact amount, in billionths. As in Kubernetes, what is finer rounds up, and 2^63 - 1 is the ceiling. */
export function parseQuantity(text: string): bigint {
  const match = QUANTITY.exec(text);
  if (!match) throw new Error(`${JSON.stringify(text)} is not a quantity: expected a form such as 2, 500m or 128Mi`);
  const [, sign, whole = "", fraction = "", binary, exponent, decimal = ""] = match;

  const { kept, dropped } = shortened(whole + fraction);
  const digits = BigInt(kept) << BigInt(10 * BINARY_SUFFIXES.indexOf(binary ?? ""));
  const power = Number(exponent ?? 0) + 3 * DECIMAL_SUFFIXES.indexOf(decimal) - fraction.length + dropped;
  // Past these bounds the result no longer changes, and "1e999999999" would take all memory.
  const amount = capped(timesPowerOfTen(digits, Math.max(-kept.length - 20, Math.min(power, 30))));
  return sign === "-" ? -amount : amount;
}

/** The form that an API server echoes unchanged, with a binary suffix or an exponent if `like` has one. */
export function formatQuantity(amount: bigint, like: string): string {
  if (amount === 0n) return "0";
  if (amount < 0n) return `-${formatQuantity(-amount, like)}`;
  const size = capped(amount);

  // A binary amount that is no multiple of 1024 is read back as decimal, so "2000" would return as "2k".
  if (like.endsWith("i") && size % (1024n * QUANTITY_UNIT) === 0n) {
    const { rest, times } = factorOut(size / QUANTITY_UNIT, 1024n);
    return `${rest}${BINARY_SUFFIXES[times]}`;
  }
  const { rest, times } = factorOut(size, 1000n);
  const exponent = 3 * times - 9;
  return exponent !== 0 && /[eE][+-]?\d/.test(like) ? `${rest}e${exponent}` : `${rest}${DECIMAL_SUFFIXES[times]}`;
}

/** The digits past the significant ones can only round the amount up, so one digit stands for them all. */
function shortened(written: string): { kept: string; dropped: number } {
  const digits = written.replace(/^0+/, "");
  if (digits.length <= SIGNIFICANT_DIGITS) return { kept: digits, dropped: 0 };
  const last = /[1-9]/.test(digits.slice(SIGNIFICANT_DIGITS)) ? "1" : "0";
  return { kept: digits.slice(0, SIGNIFICANT_DIGITS) + last, dropped: digits.length - SIGNIFICANT_DIGITS - 1 };
}

function timesPowerOfTen(digits: bigint, power: number): bigint {
  const scale = 10n ** BigInt(Math.abs(power));
  return power >= 0 ? digits * scale : (digits + scale - 1n) / scale;
}

function capped(amount: bigint): bigint {
  return amount > LARGEST ? LARGEST : amount;
}

function factorOut(number: bigint, base: bigint): { rest: bigint; times: number } {
  let rest = number;
  let times = 0;
  while (rest % base === 0n) {
    rest /= base;
    times++;
  }
  return { rest, times };
}
