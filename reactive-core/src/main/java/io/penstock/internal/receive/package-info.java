/**
 * The receiving half of a lane: unread messages, credit, rendezvous, and delivery on demand. All
 * state belongs to one progress thread.
 */
@NullMarked
package io.penstock.internal.receive;

import org.jspecify.annotations.NullMarked;
