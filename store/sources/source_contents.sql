-- summary --
SELECT count(*) FILTER (WHERE i.kind = 'file' AND coalesce(n.error, i.failure) IS NULL) AS files,
    count(*) FILTER (WHERE i.kind = 'message' AND coalesce(n.error, i.failure) IS NULL) AS messages,
    coalesce(sum(n.redactions), 0) AS redactions, count(DISTINCT h.audience_id) AS audiences,
    coalesce(jsonb_agg(jsonb_build_object('path', c.about->>'path', 'partial', coalesce(n.error, i.failure) IS NULL,
        'reason', coalesce(n.error, i.failure, array_to_string(ARRAY(SELECT jsonb_array_elements_text(n.outline->'omissions')), '; ')),
        'item', i.public_id, 'audience', (SELECT key FROM audiences WHERE id = i.audience_id))
        ORDER BY c.about->>'path') FILTER (WHERE c.about IS NOT NULL), '[]') || (
        SELECT coalesce(jsonb_agg(jsonb_build_object('path', path, 'reason', reason, 'item', id, 'audience', audience,
            'held_back', true)), '[]') FROM ({held_back.listed}) b WHERE source_id = %(id)s) AS unreadable
FROM holdings h
JOIN items i ON i.id = h.item_id AND i.live
LEFT JOIN best_renditions n ON n.revision_id = i.head_id AND n.parser = %(parser)s AND (n.error IS NULL OR {kept_texts.kept} IS NULL)
LEFT JOIN revision_contents c ON c.revision_id = i.head_id
    AND (coalesce(n.error, i.failure) IS NOT NULL OR (n.means <> '' AND n.outline ? 'omissions'))
WHERE h.source_id = %(id)s

-- acls --
SELECT a.key, a.label, a.doubt, ARRAY(SELECT principal FROM grants WHERE audience_id = a.id ORDER BY 1) AS principals
FROM audiences a JOIN audience_statements s ON s.audience_id = a.id
WHERE s.source_id = %(id)s AND (NOT %(live)s OR a.id IN (SELECT audience_id FROM holdings WHERE source_id = %(id)s))
ORDER BY a.label

-- skips --
SELECT path, reason, count, key, audience, missed FROM skips WHERE source_id = %(source)s ORDER BY NOT missed, path, reason
