package io.penstock.samples.webflux.common;

import io.penstock.IdlePolicy;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.Assert;
import org.springframework.util.unit.DataSize;

/**
 * The {@code penstock.*} properties. Most are the settings of {@link io.penstock.Node.Builder}, and
 * null leaves its default. A misspelt name stops the start.
 *
 * @param address where the engine listens and the gateway connects
 */
@ConfigurationProperties(prefix = "penstock", ignoreUnknownFields = false)
public record PenstockProperties(
    @DefaultValue("127.0.0.1:7400") String address,
    @DefaultValue List<String> transports,
    @Nullable Integer threads,
    @Nullable IdlePolicy idle,
    @Nullable DataSize window,
    @Nullable String secret,
    boolean insecure,
    boolean allowPtrace,
    @Nullable String rdmaDevice,
    @Nullable Duration connectTimeout,
    @Nullable Duration livenessTimeout,
    @Nullable Duration drainTimeout,
    @DefaultValue Blobs blobs) {

  /**
   * The limits of the blob store.
   *
   * @param maxSize the largest blob
   * @param capacity all blobs together, with uploads under way and old versions still being read
   * @param maxCount the most names
   * @param stallTimeout how long an HTTP client may leave an upload or download standing still
   */
  public record Blobs(
      @DefaultValue("1GB") DataSize maxSize,
      @DefaultValue("2GB") DataSize capacity,
      @DefaultValue("10000") int maxCount,
      @DefaultValue("5m") Duration stallTimeout) {

    /** Refuses limits that nothing could meet. */
    public Blobs {
      Assert.isTrue(maxSize.toBytes() > 0, "penstock.blobs.max-size must be positive");
      Assert.isTrue(capacity.toBytes() > 0, "penstock.blobs.capacity must be positive");
      Assert.isTrue(maxCount > 0, "penstock.blobs.max-count must be positive");
      Assert.isTrue(stallTimeout.toMillis() > 0, "penstock.blobs.stall-timeout must be positive");
    }
  }

  /** Leaves out the secret. */
  @Override
  public String toString() {
    return "PenstockProperties[address=" + address + "]";
  }
}
