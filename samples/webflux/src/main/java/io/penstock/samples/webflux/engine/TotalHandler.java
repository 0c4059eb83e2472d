package io.penstock.samples.webflux.engine;

import io.penstock.samples.webflux.protocol.BlobProtocol.Entry;
import io.penstock.samples.webflux.protocol.Total;
import java.util.LongSummaryStatistics;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.stereotype.Controller;

/** An ordinary RSocket controller. Only a property says that Penstock carries it. */
@Controller
final class TotalHandler {
  private final BlobStore store;

  TotalHandler(BlobStore store) {
    this.store = store;
  }

  @MessageMapping(Total.ROUTE)
  Total total(Total.Query query) {
    LongSummaryStatistics sizes =
        store.list(query.prefix()).mapToLong(Entry::size).summaryStatistics();
    return new Total(sizes.getCount(), sizes.getSum());
  }
}
