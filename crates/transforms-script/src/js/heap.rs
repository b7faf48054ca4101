//! Counts an engine's memory against `--memory`.

use std::cell::Cell;
use std::ptr::null_mut;
use std::rc::Rc;

use penstock_core::MemoryReservation;
use rquickjs::allocator::{Allocator, RustAllocator};

const RESERVED_AT_ONCE: usize = 1 << 20;

/// Smaller blocks are granted even beyond the limit, so that the engine can unwind the script.
const SMALLEST_REFUSED: usize = 64 << 10;

pub struct Heap {
    reservation: MemoryReservation,
    reserved: usize,
    used: usize,
    exhausted: Rc<Cell<bool>>,
}

impl Heap {
    pub fn new(reservation: MemoryReservation, exhausted: Rc<Cell<bool>>) -> Self {
        Self { reservation, reserved: 0, used: 0, exhausted }
    }

    fn admits(&mut self, size: usize) -> bool {
        let Some(lacking) = self.used.saturating_add(size).checked_sub(self.reserved) else {
            return true;
        };
        let more = lacking.clamp(RESERVED_AT_ONCE, isize::MAX as usize);
        if self.reservation.try_grow(more).is_ok() {
            self.reserved += more;
            return true;
        }
        self.exhausted.set(true);
        size < SMALLEST_REFUSED
    }

    fn counted(&mut self, block: *mut u8) -> *mut u8 {
        if !block.is_null() {
            // SAFETY: every caller has just been given the block by `RustAllocator`.
            self.used += unsafe { RustAllocator::usable_size(block) };
        }
        block
    }
}

// SAFETY: every block comes from `RustAllocator` and goes back to it unchanged.
unsafe impl Allocator for Heap {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        if self.admits(size) { self.counted(RustAllocator.alloc(size)) } else { null_mut() }
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        match self.admits(count.saturating_mul(size)) {
            true => self.counted(RustAllocator.calloc(count, size)),
            false => null_mut(),
        }
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: the caller passes a live block of this allocator.
        unsafe {
            self.used -= RustAllocator::usable_size(block);
            RustAllocator.dealloc(block);
        }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        // SAFETY: the caller passes a live block of this allocator.
        let old = unsafe { RustAllocator::usable_size(block) };
        if !self.admits(size.saturating_sub(old)) {
            return null_mut();
        }
        // SAFETY: as above.
        let moved = unsafe { RustAllocator.realloc(block, size) };
        if !moved.is_null() {
            self.used -= old;
        }
        self.counted(moved)
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: the caller passes a live block of this allocator.
        unsafe { RustAllocator::usable_size(block) }
    }
}
