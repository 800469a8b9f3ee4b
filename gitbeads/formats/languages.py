"""The headings and words of Jira's export in its common languages, and their names for dates."""

from __future__ import annotations

from functools import cache

_LOCALES = ("de", "es", "fr", "it", "nl", "pl", "pt", "ru", "ja", "ko", "zh")
#: The English, and its translations as `columns.word` spells them.
HEADINGS = {
    "summary": "zusammenfassung resumen résumé riepilogo samenvatting podsumowanie resumo тема "
    "要約 요약 概要 摘要",
    "issue_key": "vorgangsschlüssel clave_de_incidencia clave_de_la_incidencia clé_de_ticket "
    "clé_de_la_demande chiave_ticket issuecode klucz_zgłoszenia chave_da_item chave_do_item "
    "chave_do_problema ключ_проблемы ключ_задачи 課題キー 이슈_키 问题关键字 事务密钥",
    "issue_id": "vorgangs_id id_de_la_incidencia id_de_ticket id_ticket id_zgłoszenia "
    "id_da_item id_do_item идентификатор_проблемы идентификатор_задачи 課題id 이슈_id 问题id",
    "issue_type": "vorgangstyp tipo_de_incidencia type_de_ticket tipo_ticket typ_zgłoszenia "
    "tipo_de_item tipo_do_item тип_задачи 課題タイプ 이슈_유형 问题类型 事务类型",
    "status": "estado état stato статус ステータス 상태 状态",
    "status_category": "statuskategorie categoría_de_estado catégorie_d_état kategoria_statusu "
    "categoria_do_status категория_статуса ステータスカテゴリ 상태_범주",
    "priority": "priorität prioridad priorité priorità prioriteit priorytet prioridade "
    "приоритет 優先度 우선_순위 优先级",
    "resolution": "lösung resolución résolution risoluzione oplossing rozwiązanie resolução "
    "решение 解決状況 해결 解决结果",
    "assignee": "zugewiesene_person bearbeiter persona_asignada responsable personne_assignée "
    "assegnatario uitvoerder osoba_przypisana responsável исполнитель 担当者 담당자 经办人",
    "reporter": "autor informador rapporteur richiedente melder osoba_zgłaszająca relator автор "
    "報告者 보고자 报告人",
    "created": "erstellt creada création creato aangemaakt utworzono criado создано 作成日 만듦 "
    "创建日期 已创建",
    "updated": "aktualisiert actualizada mise_à_jour aggiornato bijgewerkt zaktualizowano "
    "atualizado atualizado_a обновлено 更新日 업데이트 已更新",
    "resolved": "erledigt resuelta résolu risolto opgelost rozwiązane resolvido дата_решения "
    "解決日 해결됨 已解决",
    "due_date": "fälligkeitsdatum fecha_de_vencimiento date_d_échéance data_di_scadenza "
    "vervaldatum termin data_limite срок_исполнения 期限 기한 到期日",
    "description": "beschreibung descripción descrizione beschrijving opis descrição описание "
    "説明 설명 描述",
    "labels": "stichwörter etiquetas étiquettes etichette etykiety categorias метки ラベル "
    "레이블 标签",
    "comment": "kommentar comentario commentaire commento opmerking komentarz comentar "
    "comentário комментарий コメント 댓글 评论",
    "parent": "übergeordnet principal clave_principal clé_parent element_nadrzędny pai "
    "chave_pai родитель 親 상위_항목 상위_키 父级",
    "original_estimate": "ursprüngliche_schätzung estimación_original estimation_originale "
    "pierwotne_oszacowanie estimativa_original первоначальная_оценка",
    "blocked_by": "enlace_a_la_incidencia_interna_blocks lien_du_ticket_entrant_blocks "
    "wewnętrzne_łącze_do_zgłoszenia_blocks входящая_связь_задачи_blocks 내부_이슈_링크_blocks",
    "blocks": "enlace_de_incidencia_saliente_blocks lien_de_ticket_sortant_blocks "
    "zewnętrzne_łącze_do_zgłoszenia_blocks исходящая_связь_задачи_blocks "
    "나가는_방향_이슈_연결_blocks",
}
VALUES = {
    "open": "zu_erledigen offen por_hacer tareas_por_hacer abierta à_faire a_faire ouvert "
    "da_fare da_completare te_doen do_zrobienia a_fazer tarefas_pendentes itens_pendentes "
    "aberto к_выполнению сделать новый 未着手 オープン 해야_할_일 待办",
    "in_progress": "in_arbeit in_bearbeitung en_curso en_progreso en_cours in_corso "
    "in_uitvoering w_toku em_andamento в_работе 進行中 진행_중 进行中 处理中 正在进行",
    "closed": "erledigt fertig geschlossen finalizada listo hecho cerrada terminé terminé_e "
    "fini fermé fatto completato gereed gotowe zrobione concluído itens_concluídos feito готово "
    "выполнено закрыт 完了 완료 完成 已完成",
    "Duplicate": "duplikat duplicada duplicado doublon duplicato duplicaat дубликат 重複 중복 重复",
    "Cancelled": "wird_nicht_behoben wird_nicht_erledigt abgelehnt no_se_hará no_se_corregirá "
    "cancelada ne_sera_pas_fait ne_sera_pas_corrigé não_será_feito nie_do_zrobienia "
    "не_будет_исправлено 対応しない 不做",
    "unresolved": "unresolved nicht_erledigt sin_resolver non_résolu non_risolto "
    "nierozwiązane não_resolvido 未解決 미해결 未解决",
    "task": "aufgabe unteraufgabe tarea subtarea tâche sous_tâche attività sottotask taak "
    "subtaak zadanie podzadanie tarefa subtarefa задача подзадача タスク サブタスク 작업 "
    "하위_작업 任务 子任务",
    "bug": "fehler error bogue błąd błąd_w_programie erro ошибка バグ 버그 故障 缺陷",
    "story": "historia récit storia historyjka história история ストーリー 스토리 故事",
    "epic": "épica épique epik épico эпик エピック 에픽 长篇故事",
    "P0": "höchste la_más_alta la_plus_élevée najwyższy наивысший 最高",
    "P1": "hoch alta élevée haute hoog wysoki высокий 高 높음",
    "P2": "mittel media média moyenne gemiddeld średni средний 中 보통",
    "P3": "niedrig baja basse faible bassa laag niski baixa низкий 低 낮음",
    "P4": "niedrigste la_más_baja la_plus_faible najniższy 最低",
}


@cache
def date_words() -> dict[str, str]:
    """The English for each name of a month or of half a day that has only one meaning."""
    from babel import dates

    english = dates.get_month_names("abbreviated", locale="en")
    meanings: dict[str, set[str]] = {}
    for locale in ("en", *_LOCALES):
        for width in ("abbreviated", "wide"):
            for context in ("format", "stand-alone"):
                for month, name in dates.get_month_names(width, context, locale).items():
                    for form in (name.rstrip("."), name[:3]):
                        meanings.setdefault(form.lower(), set()).add(english[month].lower())
        for half in ("am", "pm"):
            name = dates.get_period_names("abbreviated", "format", locale).get(half, half)
            meanings.setdefault(name.lower(), set()).add(half)
    return {word: found.pop() for word, found in meanings.items() if len(found) == 1}
