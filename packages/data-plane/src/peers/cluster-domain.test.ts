import { expect, test } from "vitest";
import { fullHost } from "./cluster-domain.ts";

test.each([
  [
    "calls.system.svc",
    "search system.svc.corp.example svc.corp.example corp.example\n",
    "calls.system.svc.corp.example",
  ],
  ["calls.system.svc", "nameserver 10.0.0.1\nsearch\tsystem.svc.k8s. svc.k8s. k8s.\n", "calls.system.svc.k8s"],
  ["calls.svc.svc", "search svc.svc.k8s svc.k8s k8s\n", "calls.svc.svc.k8s"],
  ["calls.system.svc", "# search svc.old\nnameserver 10.0.0.1\n", "calls.system.svc.cluster.local"],
  ["calls.system.svc.own", "search svc.k8s\n", "calls.system.svc.own"],
])("%s with %j is %s", (host, resolverSettings, expected) => {
  expect(fullHost(host, resolverSettings)).toBe(expected);
});
