package io.penstock.spark;

import io.penstock.Encoder;
import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.RemoteRegion;
import io.penstock.Slice;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import reactor.core.publisher.Mono;

/** Another executor: its look-ups, and the attachments to its files. */
final class Peer {
  private record Attachment(int shuffleId, Mono<RemoteRegion> region) {
    /** Gets that wait for the attach subscribed before this, and so are posted before the close. */
    void close() {
      region.onErrorComplete().subscribe(RemoteRegion::close);
    }
  }

  private final Endpoint endpoint;
  private final Settings settings;

  /** By key, least recently used first. Only the endpoint's progress thread touches it. */
  private final Map<Long, Attachment> attachments = new LinkedHashMap<>(16, 0.75f, true);

  Peer(Endpoint endpoint, Settings settings) {
    this.endpoint = endpoint;
    this.settings = settings;
  }

  /** Looks blocks up, and has the peer keep their files mapped until the action has ended. */
  Mono<Void> withLocations(List<String> blocks, Function<List<BlockLocation>, Mono<Void>> action) {
    String names = String.join(BlockServer.SEPARATOR, blocks);
    return endpoint.stream(BlockServer.ROUTE, names, Encoder.utf8(), BlockLocation::decode)
        .timeout(
            Mono.delay(settings.timeout(), endpoint.scheduler())
                .flatMap(late -> Mono.error(noAnswer())),
            locations -> Mono.never())
        .concatMap(locations -> action.apply(locations).thenReturn(locations))
        .take(1)
        .single()
        .then();
  }

  private PenstockException noAnswer() {
    return new PenstockException(
        Reason.TIMED_OUT,
        endpoint.remoteAddress()
            + " did not locate blocks within spark.network.timeout; raise that, or"
            + " spark.shuffle.penstock.maxMappedFiles");
  }

  /** Fills a slice with a block's bytes, from this position in the block on. */
  Mono<Void> get(BlockLocation block, long position, Slice into) {
    return Mono.defer(() -> attach(block))
        .flatMap(file -> file.get(block.offset() + position, into))
        .subscribeOn(endpoint.scheduler());
  }

  private Mono<RemoteRegion> attach(BlockLocation block) {
    Attachment attachment = attachments.get(block.key());
    if (attachment == null) {
      // The peer maps no more than this, so the oldest is of a file that it has probably unmapped.
      if (attachments.size() == settings.maxMappedFiles()) {
        Iterator<Attachment> oldest = attachments.values().iterator();
        Attachment evicted = oldest.next();
        oldest.remove();
        evicted.close();
      }
      Mono<RemoteRegion> region =
          endpoint.attach(block.key()).doOnError(e -> attachments.remove(block.key())).cache();
      attachment = new Attachment(block.shuffleId(), region);
      attachments.put(block.key(), attachment);
    }
    return attachment.region();
  }

  void removeShuffle(int shuffleId) {
    endpoint
        .scheduler()
        .schedule(
            () -> {
              List<Attachment> removed =
                  attachments.values().stream().filter(a -> a.shuffleId() == shuffleId).toList();
              attachments.values().removeIf(a -> a.shuffleId() == shuffleId);
              removed.forEach(Attachment::close);
            });
  }
}
