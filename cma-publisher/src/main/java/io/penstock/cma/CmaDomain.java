package io.penstock.cma;

import io.penstock.spi.Domain;
import io.penstock.spi.LinkSetup;
import io.penstock.spi.SetupChannel;
import io.penstock.spi.TransportSettings;
import io.penstock.spi.os.Sizes;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** What one node's {@code cma} links share. */
final class CmaDomain implements Domain {
  /** How much all of a node's rings may have grown by. */
  private static final int RING_MEMORY = 64 << 20;

  private final Permission permission = new Permission();
  private final Semaphore ringMemory = new Semaphore(RING_MEMORY);
  private final int sendQueueDepth;
  private final @Nullable CopyHelper helper;

  CmaDomain(TransportSettings settings) {
    sendQueueDepth = settings.sendQueueDepth();
    helper =
        settings.maySpin() && Runtime.getRuntime().availableProcessors() > 1
            ? new CopyHelper()
            : null;
  }

  Permission permission() {
    return permission;
  }

  /** Returns how many transfers a link may have posted and not yet reported. */
  int sendQueueDepth() {
    return sendQueueDepth;
  }

  /** Returns the bytes by which rings may still grow. */
  Semaphore ringMemory() {
    return ringMemory;
  }

  @Nullable CopyHelper helper() {
    return helper;
  }

  @Override
  public Map<String, String> describe() {
    Map<String, String> details = new LinkedHashMap<>();
    details.put("put and get", permission.describe());
    details.put("short", Sizes.format(CmaLink.MAX_SHORT));
    details.put("packet", Sizes.format(RingLayout.MAX_PACKET));
    details.put(
        "ring",
        Sizes.format(RingLayout.SMALL)
            + " each way, and up to "
            + Sizes.format(RingLayout.SIZE)
            + " while busy");
    details.put("segment", Sizes.format(CmaLink.MAX_TRANSFER));
    details.put("gather list", VectorBatch.MAX_VECTORS + " slices");
    details.put("window", sendQueueDepth + " operations");
    return details;
  }

  @Override
  public LinkSetup begin(SetupChannel channel) {
    return new CmaSetup(channel, this);
  }

  @Override
  public void close() {
    if (helper != null) {
      helper.close();
    }
  }
}
