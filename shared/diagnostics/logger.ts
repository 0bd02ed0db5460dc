interface LogMethod {
  (message: string): void;
  (fields: object, message: string): void;
}

/** The part of pino that podferry and its functions use. */
export interface Logger {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
  child(fields: object): Logger;
}
