"""Routes that move sessions in and out."""

from ninja import Router

router = Router(tags=["Import and export"])
