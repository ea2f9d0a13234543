import type { DescMethod, DescService } from "@bufbuild/protobuf";
import { Code, ConnectError, type ConnectRouter, type HandlerContext, type ServiceImpl } from "@connectrpc/connect";
import { type Logger, rpcName } from "@flyte-apps/server";
import { quote } from "@flyte-apps/shared";
import { auditor } from "./audit.ts";
import { type Caller, callerOf, mayRead } from "./caller.ts";
import { ALL_PROJECTS, POLICY, type Rule, type Target } from "./policy.ts";

type Handler = (request: unknown, context: HandlerContext) => unknown;

export type AddService = <S extends DescService>(service: S, handlers: Partial<ServiceImpl<S>>) => void;

export function needsToken(method: DescMethod): boolean {
  return POLICY.get(method)?.needs !== "nothing";
}

/** Adds services to the router with each handler behind its row of the policy. */
export function behindPolicy(router: ConnectRouter, logger: Logger): AddService {
  const audited = auditor(logger);

  function guard(method: DescMethod, handler: Handler): Handler {
    const rule = POLICY.get(method);
    return (request, context) => {
      if (!rule) throw denied(`nobody may call ${rpcName(method)}`);
      const caller = callerOf(context);
      const target = rule.targetOf(request);
      const call = () => {
        authorize(caller, rule, target);
        return handler(request, context);
      };
      return rule.isAudited ? audited({ method: method.name, subject: caller.subject, ...target.label }, call) : call();
    };
  }

  return <S extends DescService>(service: S, handlers: Partial<ServiceImpl<S>>) => {
    const guarded = service.methods.flatMap((method) => {
      const handler = (handlers as Record<string, Handler | undefined>)[method.localName];
      return handler ? [[method.localName, guard(method, handler)]] : [];
    });
    router.service(service, Object.fromEntries(guarded));
  };
}

function authorize(caller: Caller, { needs }: Rule, target: Target): void {
  const who = quote(caller.subject);
  if (needs === "write" && caller.readOnly) throw denied(`${who} may only read`);
  const project = target.project();
  if (project === ALL_PROJECTS) {
    if (caller.projects) throw denied(`${who} has only some projects, and this reaches beyond one project`);
  } else if (project !== undefined && !mayRead(caller, project)) {
    throw denied(`${who} has no access to the project ${quote(project)}`);
  }
}

function denied(message: string): ConnectError {
  return new ConnectError(message, Code.PermissionDenied);
}
