package io.penstock.verbs;

import io.penstock.internal.datagram.Arrival;
import io.penstock.internal.datagram.Signal;
import io.penstock.internal.datagram.SignalStation;
import io.penstock.internal.datagram.Snapshot;
import io.penstock.internal.datagram.Station;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Shows core's values through the public interfaces. */
final class Views {
  private Views() {}

  static Flux<Datagram> receive(Station station, int id) {
    return station.receive(id).map(ArrivalView::new);
  }

  static Mono<DatagramStats> stats(Station station) {
    return station.stats().map(StatsView::new);
  }

  static Flux<Signals.Unsent> purge(SignalStation station) {
    return station.purge().map(UnsentView::new);
  }

  private record ArrivalView(Arrival arrival) implements Datagram {
    @Override
    public String sender() {
      return arrival.sender();
    }

    @Override
    public int id() {
      return arrival.id();
    }

    @Override
    public long sequence() {
      return arrival.sequence();
    }

    @Override
    public byte[] message() {
      return arrival.message();
    }

    @Override
    public String toString() {
      return "Datagram[%d from %s, id %d, %d bytes]"
          .formatted(sequence(), sender(), id(), message().length);
    }
  }

  private record UnsentView(Signal signal) implements Signals.Unsent {
    @Override
    public String destination() {
      return signal.destination();
    }

    @Override
    public int id() {
      return signal.id();
    }

    @Override
    public byte[] message() {
      return signal.message();
    }

    @Override
    public String toString() {
      return "Unsent[to %s, id %d, %d bytes]".formatted(destination(), id(), message().length);
    }
  }

  private record SenderView(
      String address, long first, long last, long received, long dropped, long missing)
      implements DatagramStats.Sender {
    SenderView(Snapshot.Sender of) {
      this(of.address(), of.first(), of.last(), of.received(), of.dropped(), of.missing());
    }
  }

  private record StatsView(
      long sent,
      long noResourceCount,
      int pendingDepth,
      long received,
      long dropped,
      long missing,
      long duplicates,
      long unauthenticated,
      long malformed,
      List<DatagramStats.Sender> senders)
      implements DatagramStats {
    StatsView(Snapshot of) {
      this(
          of.sent(),
          of.noResourceCount(),
          of.pendingDepth(),
          of.received(),
          of.dropped(),
          of.missing(),
          of.duplicates(),
          of.unauthenticated(),
          of.malformed(),
          of.senders().stream().<DatagramStats.Sender>map(SenderView::new).toList());
    }
  }
}
