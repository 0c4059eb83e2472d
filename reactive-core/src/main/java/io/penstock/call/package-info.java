/** Calls: who makes them, what travels with them, and what runs around them. */
@NullMarked
package io.penstock.call;

import org.jspecify.annotations.NullMarked;
