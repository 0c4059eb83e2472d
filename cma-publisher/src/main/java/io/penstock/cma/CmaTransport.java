package io.penstock.cma;

import io.penstock.internal.sys.Natives;
import io.penstock.internal.sys.Sizes;
import io.penstock.spi.Domain;
import io.penstock.spi.LinkSetup;
import io.penstock.spi.SetupChannel;
import io.penstock.spi.Transport;
import io.penstock.spi.TransportSettings;
import java.util.LinkedHashMap;
import java.util.Map;

/** The provider that {@link java.util.ServiceLoader} finds. Programs do not use it themselves. */
public final class CmaTransport implements Transport {
  /** Creates the provider. */
  public CmaTransport() {}

  @Override
  public String name() {
    return "cma";
  }

  @Override
  public int rank() {
    return 10;
  }

  @Override
  public Domain open(TransportSettings settings) {
    Natives.require();
    if (settings.allowPtrace()) {
      Permission.allowPtrace();
    }
    Permission permission = new Permission();
    return new Domain() {
      @Override
      public Map<String, String> describe() {
        Map<String, String> details = new LinkedHashMap<>();
        details.put("put and get", permission.describe());
        details.put("short", Sizes.format(CmaLink.MAX_SHORT));
        details.put("packet", Sizes.format(RingLayout.MAX_PACKET));
        details.put("ring", Sizes.format(RingLayout.CAPACITY) + " each way");
        details.put("segment", Sizes.format(CmaLink.MAX_TRANSFER));
        details.put("gather list", VectorBatch.MAX_VECTORS + " slices");
        details.put("window", settings.sendQueueDepth() + " operations");
        return details;
      }

      @Override
      public LinkSetup begin(SetupChannel channel) {
        return new CmaSetup(channel, permission, settings.sendQueueDepth()).begin();
      }
    };
  }
}
