package io.penstock.samples.webflux.common;

import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.Assert;
import org.springframework.util.unit.DataSize;

/**
 * The sample's own properties. The starter binds the rest of {@code penstock.*}.
 *
 * @param address where the engine listens and the gateway connects
 */
@ConfigurationProperties("penstock")
public record SampleProperties(String address, @DefaultValue Blobs blobs) {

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
}
