import { escapeXml, XML_HEAD } from "./xml.ts";

/** A refusal, with the status and code that S3's clients know it by. */
export class S3Error extends Error {
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }

  get xml(): string {
    return `${XML_HEAD}<Error><Code>${this.code}</Code><Message>${escapeXml(this.message)}</Message></Error>`;
  }
}

export const accessDenied = (message: string) => new S3Error(403, "AccessDenied", message);
export const badRequest = (message: string) => new S3Error(400, "InvalidRequest", message);
