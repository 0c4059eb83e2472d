package io.penstock.internal.loop;

import static java.util.Objects.requireNonNull;

import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An ordered set whose members bring their own places, so that joining, leaving and walking it
 * allocate nothing. A full heap therefore cannot leave it half changed. Not thread-safe.
 *
 * @param <T> a member
 */
public final class Line<T> {
  /**
   * Where a member stands, in one line at a time.
   *
   * @param <T> the member
   */
  public static final class Place<T> {
    public final T member;

    private @Nullable Line<T> line;
    private @Nullable Place<T> before;
    private @Nullable Place<T> after;

    public Place(T member) {
      this.member = member;
    }

    public @Nullable Place<T> next() {
      return after;
    }
  }

  private @Nullable Place<T> head;
  private @Nullable Place<T> tail;

  public Line() {}

  public boolean isEmpty() {
    return head == null;
  }

  public @Nullable Place<T> head() {
    return head;
  }

  /** Returns the first member of a line that has one. */
  public T first() {
    return requireNonNull(head).member;
  }

  /** Removes the first member and returns it, or null. */
  public @Nullable T poll() {
    Place<T> first = head;
    if (first == null) {
      return null;
    }
    remove(first);
    return first.member;
  }

  /** Adds a place that is in no other line at the end, unless it is here. */
  public void add(Place<T> place) {
    if (place.line == this) {
      return;
    }
    if (tail == null) {
      head = place;
    } else {
      tail.after = place;
    }
    place.line = this;
    place.before = tail;
    tail = place;
  }

  /** Removes a place, and returns whether it was here. */
  public boolean remove(Place<T> place) {
    if (place.line != this) {
      return false;
    }
    if (place.before == null) {
      head = place.after;
    } else {
      place.before.after = place.after;
    }
    if (place.after == null) {
      tail = place.before;
    } else {
      place.after.before = place.before;
    }
    place.line = null;
    place.before = null;
    place.after = null;
    return true;
  }

  public void set(Place<T> place, boolean isHere) {
    if (isHere) {
      add(place);
    } else {
      remove(place);
    }
  }

  /** Unlike the rest, this allocates. */
  public Stream<T> stream() {
    return Stream.iterate(head, Objects::nonNull, Place::next).map(place -> place.member);
  }
}
