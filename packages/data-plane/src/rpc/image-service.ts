import { Code, ConnectError, type ServiceImpl } from "@connectrpc/connect";
import type { ImageService } from "@flyte-apps/shared/api";

/** Flyte's SDK builds an image only if it is told that there is none. */
export function imageService(ignoresImages: boolean): ServiceImpl<typeof ImageService> {
  return {
    getImage({ id }) {
      if (ignoresImages) return { image: { id, fqin: `dev.local/${id?.name}` } };
      throw new ConnectError(
        "this server builds no images; use `builder: local` with Docker and a registry, or name an image that exists",
        Code.FailedPrecondition,
      );
    },
  };
}
