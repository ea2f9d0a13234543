import { setMaxListeners } from "node:events";
import type { Transport } from "@connectrpc/connect";
import { type Cluster, createNamespace, type FigureSource } from "@flyte-apps/kube";
import type { GatewayReport, Plane } from "@flyte-apps/server";
import { messageOf } from "@flyte-apps/shared";
import {
  AppAdminService,
  AppLogsService,
  AppMetricsService,
  AppService,
  DataProxyService,
  ImageService,
  LogService,
  SecretService,
  SharingService,
  TenantService,
  UploadService,
  VersionService,
} from "@flyte-apps/shared/api";
import { CopyService } from "@flyte-apps/shared/gen/flyteapps/internal/v1/copies_pb";
import { FeedService } from "@flyte-apps/shared/gen/flyteapps/internal/v1/feed_pb";
import { HubStoreService } from "@flyte-apps/shared/gen/flyteapps/internal/v1/hub_pb";
import { MemberService } from "@flyte-apps/shared/gen/flyteapps/internal/v1/member_pb";
import { PeopleService } from "@flyte-apps/shared/gen/flyteapps/internal/v1/people_pb";
import { TransferService } from "@flyte-apps/shared/gen/flyteapps/internal/v1/transfer_pb";
import { type DataPlaneContext, settingsOf } from "./config.ts";
import { Carrier } from "./copy/carrier.ts";
import type { FigureFolder } from "./figures/charts/folder-store.ts";
import { startCharts } from "./figures/charts/start-charts.ts";
import type { Sources } from "./figures/compare.ts";
import { GatewayCounts } from "./figures/gateway-counts.ts";
import { prometheusSource } from "./figures/prometheus.ts";
import { listenForReports } from "./figures/report-listener.ts";
import { AppIndex } from "./index/app-index.ts";
import { exportTroubles } from "./index/trouble-gauges.ts";
import type { LogStore } from "./logs/log-store.ts";
import { victoriaLogs } from "./logs/victoria/victoria-logs.ts";
import { migrateStored, migratingReads } from "./migrations/migrate.ts";
import { runMover } from "./move/mover.ts";
import { runAliasKeeper } from "./peers/alias-keeper.ts";
import { PeopleIndex } from "./people/people-index.ts";
import { PeopleStore } from "./people/people-store.ts";
import { PersonCopies } from "./people/person-copies.ts";
import { requireRoom } from "./quotas/require-room.ts";
import { runReconciler } from "./reconcile/reconciler.ts";
import { adminService } from "./rpc/admin-service.ts";
import { appService } from "./rpc/app-service.ts";
import { callersCalls } from "./rpc/callers-calls.ts";
import { codeCalls } from "./rpc/code-calls.ts";
import { copyCalls } from "./rpc/copy-calls.ts";
import { copyService } from "./rpc/copy-service.ts";
import { openDoors } from "./rpc/doors.ts";
import { feedService } from "./rpc/feed-service.ts";
import { hubStoreService } from "./rpc/hub-store-service.ts";
import { imageService } from "./rpc/image-service.ts";
import { listTenantsHandler } from "./rpc/list-tenants.ts";
import { logService, tailLogsService } from "./rpc/logs-service.ts";
import { memberService } from "./rpc/member-service.ts";
import { metricsService } from "./rpc/metrics-service.ts";
import { moveCalls } from "./rpc/move-calls.ts";
import { peopleService } from "./rpc/people-service.ts";
import { secretService } from "./rpc/secret-service.ts";
import { sharingService } from "./rpc/sharing-service.ts";
import { transferService } from "./rpc/transfer-service.ts";
import { UploadCalls } from "./rpc/upload-calls.ts";
import { SecretStore } from "./secrets/secret-store.ts";
import { TenantSecrets } from "./secrets/tenant-secrets.ts";
import { listTenantNamespaces } from "./tenants/list-namespaces.ts";
import { TenantNamespaces } from "./tenants/namespaces.ts";
import { serveBucket } from "./uploads/proxy/index.ts";
import type { UploadStore } from "./uploads/upload-store.ts";
import { Uploads } from "./uploads/uploads.ts";
import { AppFinder } from "./write/app-finder.ts";
import { AppWriter } from "./write/app-writer.ts";
import { CrashHistory } from "./write/crash-history.ts";
import { History } from "./write/history.ts";
import { inTurn } from "./write/preparation.ts";
import { Pruner } from "./write/pruner.ts";
import { Timeline } from "./write/timeline.ts";

export interface DataPlane extends Plane {
  /** For a control plane in the same process. */
  transport: Transport;
}

/** How a cluster on this machine differs from a real one. */
export interface LocalOptions {
  uploadStore?: UploadStore;
  /** In place of VictoriaLogs. */
  logStore?: LogStore;
  ignoresImages?: boolean;
  /** In place of Prometheus. */
  figures?: FigureSource;
  /** Has a gateway in this process report requests to the listener. */
  reportTo?: (listener: (report: GatewayReport) => void) => void;
  /** Keeps the figures for charts, in place of Prometheus. */
  figureFolder?: FigureFolder;
}

export function startDataPlane(
  serverContext: DataPlaneContext,
  stored: Cluster,
  token: string,
  { uploadStore, logStore, ignoresImages = false, figures: localFigures, figureFolder, reportTo }: LocalOptions = {},
): DataPlane {
  const { logger, metrics } = serverContext;
  const settings = settingsOf(serverContext.config);
  const cluster = migratingReads(stored);
  const index = new AppIndex(cluster, serverContext);
  const namespaces = new TenantNamespaces({ cluster, index, settings }, logger);
  const people = new PeopleIndex(cluster, index.view.progress, logger);
  const peopleStore = new PeopleStore(cluster, people);
  const history = new History(cluster, logger);
  const timeline = new Timeline(cluster, history, logger);
  const pruner = new Pruner({ cluster, history, timeline }, logger);
  const crashHistory = new CrashHistory(cluster, index, logger);
  exportTroubles(index, metrics);
  const uploads = new Uploads(settings, logger, uploadStore);
  const logs = logStore ?? victoriaLogs(settings.logs, logger);
  const listNamespaces = (signal: AbortSignal) => listTenantNamespaces(cluster, settings, signal);
  const tenantSecrets = new TenantSecrets({ cluster, index, settings, listNamespaces }, logger);
  const secrets = settings.secretMode === "kubernetes" ? new SecretStore(cluster, tenantSecrets) : undefined;
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const counts = new GatewayCounts(cluster, (revision) => index.view.serviceOf(revision), logger);
  const charts = startCharts(index, settings, serverContext, figureFolder);
  const countRequest = (report: GatewayReport) => {
    counts.count(report);
    charts.count(report);
  };
  if (settings.gatewayReports) listenForReports(settings.gatewayReports, countRequest, serverContext, stop.signal);
  reportTo?.(countRequest);
  const figures: Sources = [
    reportTo || settings.gatewayReports ? counts.source : undefined,
    localFigures ?? prometheusSource(settings),
  ].filter((source) => source !== undefined);
  const hasFigures = figures.length > 0;
  const finder = new AppFinder(cluster, index.view, settings);
  const prepare = inTurn([
    async ({ id, service, bringsUploads }) => (bringsUploads ? undefined : uploads.requireBundle(id, service)),
    requireRoom({ view: index.view, finder, settings }),
    namespaces.prepare,
    (write) => tenantSecrets.prepare(write),
  ]);
  const parts = { cluster, finder, history, timeline, crashHistory, secrets, prepare, settings };
  const writer = new AppWriter({
    ...parts,
    pruner,
    prepareVersion: (write) => uploads.keepNamed(write),
    view: index.view,
    hasFigures,
  });
  const backend = { ...parts, index, namespaces, writer, uploads, figures, ignoresImages };
  metrics.gauge("data_plane_watchers", "Watches and control planes' feeds", [], (gauge) =>
    gauge.set(index.mirror.subscriberCount),
  );

  const uploadCalls = new UploadCalls({ ...backend, listNamespaces }, logger);
  const carrier = new Carrier();
  const doors = openDoors(serverContext, index.view, token, {
    forHubs(router) {
      router.service(AppService, appService(backend));
      router.service(AppLogsService, tailLogsService(backend, logs));
      router.service(LogService, logService(backend, logs));
      router.service(AppAdminService, adminService(backend));
      router.service(VersionService, { ...codeCalls(backend), ...copyCalls(backend, carrier) });
      router.service(TenantService, {
        ...listTenantsHandler(backend),
        ...callersCalls(backend),
        ...moveCalls({ ...backend, makeNamespace: namespaces.prepare }),
      });
      router.service(AppMetricsService, metricsService(backend, charts.store));
      router.service(SharingService, sharingService(backend));
      router.service(SecretService, secretService(backend));
      router.service(FeedService, feedService(backend, people));
      router.service(MemberService, memberService(backend, uploadCalls, carrier));
      router.service(TransferService, transferService(backend));
      router.service(CopyService, copyService(backend, new PersonCopies(cluster)));
    },
    forOwn(router) {
      router.service(DataProxyService, { createUploadLocation: (request) => uploads.createLocation(request) });
      router.service(UploadService, { pruneUploads: (request, context) => uploadCalls.prune(request, context) });
      router.service(ImageService, imageService(ignoresImages));
      router.service(HubStoreService, hubStoreService(backend, uploadCalls));
      router.service(PeopleService, peopleService(peopleStore));
    },
  });

  // Often not allowed, and then the first deploy says what is missing.
  createNamespace(cluster).catch((error) => logger.debug({ error: messageOf(error) }, "did not create the namespace"));
  const background = Promise.all([
    index.view.run(stop.signal),
    people.run(stop.signal),
    peopleStore.sweep(logger, stop.signal),
    runReconciler(backend, logger, stop.signal),
    runMover(backend, logger, stop.signal),
    namespaces.run(stop.signal),
    tenantSecrets.run(stop.signal),
    serveBucket(settings, tenantSecrets.bucketKeys, serverContext, stop.signal),
    runAliasKeeper(backend, logger, stop.signal),
    crashHistory.run(stop.signal),
    counts.run(stop.signal),
    charts.run(stop.signal),
    migrateStored(cluster, logger, stop.signal),
  ]);
  return {
    ...doors,
    handle: (request, response) =>
      doors.handle(request, response) || (uploadStore?.handle?.(request, response) ?? false),
    services: [],
    unreadyReason: () => index.view.problem && messageOf(index.view.problem),
    async close() {
      stop.abort();
      await Promise.all([background, history.close(), pruner.close()]);
    },
  };
}
