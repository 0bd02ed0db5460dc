// The allowed fields of a route's rule. The limits are the Gateway API's own.
import { isDnsLabel, isDnsSubdomain } from "podferry/k8s";
import {
  allowFields,
  allowInteger,
  allowList,
  allowOneOf,
  allowPath,
  allowPattern,
  allowText,
  EXPOSE_REASON,
  type FieldRule,
  hostNamespace,
  refuseField,
} from "podferry/policy";

const LARGEST = 2 ** 31 - 1;

const label = allowText(isDnsLabel, "a DNS label");
const port = allowInteger(1, 65535);
const hostname = allowText(isDnsSubdomain, "a hostname");
const duration = allowText((text) => /^(\d{1,5}(h|m|s|ms)){1,4}$/.test(text), "a duration");
const headerName = allowText((text) => /^[\w.-]+$/.test(text), 'letters, digits, "-", "_" and "."', 256);
const grpcName = allowText((text) => /^[\w.]*$/.test(text), 'letters, digits, "_" and "."', 1024);

/** Proxies put their own variables in place of `$name` and `%NAME%`. */
const headerValue = allowText(
  (text) => /^[ -~]*$/.test(text) && !/["\\`$]|%[A-Z_]{3}/.test(text),
  'printable ASCII with no double quote, backslash, backtick, "$" or "%VARIABLE%"',
  4096,
);

/** A match whose texts are either literal or, by its `type`, regular expressions. */
function match(
  types: string[],
  rulesWith: (text: FieldRule) => Record<string, FieldRule>,
  literal: FieldRule,
): FieldRule {
  const type = allowOneOf(...types, "RegularExpression");
  const asLiteral = allowFields({ type, ...rulesWith(literal) });
  const asPattern = allowFields({ type, ...rulesWith(allowPattern) });
  return (value, path) => (Object(value).type === "RegularExpression" ? asPattern : asLiteral)(value, path);
}

const namedMatches = allowList(
  match(["Exact"], (value) => ({ name: headerName, value }), headerValue),
  16,
);
const METHODS = ["GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"];

const httpMatch = allowFields({
  path: match(["Exact", "PathPrefix"], (value) => ({ value }), allowPath),
  headers: namedMatches,
  queryParams: namedMatches,
  method: allowOneOf(...METHODS),
});

const grpcMatch = allowFields({
  method: match(["Exact"], (name) => ({ service: name, method: name }), grpcName),
  headers: namedMatches,
});

const headers = allowList(allowFields({ name: headerName, value: headerValue }), 16);
const headerModifier = allowFields({ set: headers, add: headers, remove: allowList(headerName, 16) });

const newPath: FieldRule = (value, path) => (value === "" ? value : allowPath(value, path));
const pathModifier = allowFields({
  type: allowOneOf("ReplaceFullPath", "ReplacePrefixMatch"),
  replaceFullPath: newPath,
  replacePrefixMatch: newPath,
});

const corsHeaders = allowList((value, path) => (value === "*" ? value : headerName(value, path)), 64);
const HTTP_FILTERS = {
  requestRedirect: allowFields({
    scheme: allowOneOf("http", "https"),
    hostname,
    path: pathModifier,
    port,
    statusCode: allowInteger(300, 399),
  }),
  urlRewrite: allowFields({ hostname, path: pathModifier }),
  cors: allowFields({
    allowOrigins: allowList(
      allowText((text) => /^(\*|https?:\/\/[\w*.-]+(:\d+)?)$/.test(text), "an origin"),
      64,
    ),
    allowCredentials: allowOneOf(true, false),
    allowMethods: allowList(allowOneOf(...METHODS, "*"), 9),
    allowHeaders: corsHeaders,
    exposeHeaders: corsHeaders,
    maxAge: allowInteger(1, LARGEST),
  }),
};

const ONLY_SERVICES = refuseField(EXPOSE_REASON.backend, "only a Service may be a backend");
const only =
  (wanted: string): FieldRule =>
  (value, path) =>
    value === wanted ? value : ONLY_SERVICES(value, path);

/** The rule of an HTTPRoute or a GRPCRoute, in which each namespace becomes the tenant's host namespace. */
export function ruleFields(kind: string, tenant: string): FieldRule {
  const isHttp = kind === "HTTPRoute";
  const service = {
    group: only(""),
    kind: only("Service"),
    namespace: (value: unknown, path: string): string => hostNamespace(tenant, label(value, path)),
    name: label,
    port,
  };
  const httpTypes = isHttp ? ["RequestRedirect", "URLRewrite", "CORS"] : [];
  const filter = allowFields({
    type: allowOneOf("RequestHeaderModifier", "ResponseHeaderModifier", "RequestMirror", ...httpTypes),
    requestHeaderModifier: headerModifier,
    responseHeaderModifier: headerModifier,
    requestMirror: allowFields({
      backendRef: allowFields(service),
      percent: allowInteger(0, 100),
      fraction: allowFields({ numerator: allowInteger(0, LARGEST), denominator: allowInteger(1, LARGEST) }),
    }),
    extensionRef: refuseField(EXPOSE_REASON.field, "an extension filter would use an object of the host's"),
    ...(isHttp && HTTP_FILTERS),
  } as Record<string, FieldRule>);
  const filters = allowList(filter, 16);
  return allowFields({
    name: allowText(isDnsSubdomain, "a section's name"),
    matches: allowList<unknown>(isHttp ? httpMatch : grpcMatch, 64),
    filters,
    backendRefs: allowList(allowFields({ ...service, weight: allowInteger(0, 1_000_000), filters }), 16),
    ...(isHttp && {
      timeouts: allowFields({ request: duration, backendRequest: duration }),
      retry: allowFields({
        codes: allowList(allowInteger(400, 599), 200),
        attempts: allowInteger(0, 100),
        backoff: duration,
      }),
    }),
  } as Record<string, FieldRule>);
}
